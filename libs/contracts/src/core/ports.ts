/** Where clients find each part, unless a setting moves it. */
export const USUAL_PORTS = { gateway: 7400, nats: 4222, router: 7480, dns: 7453, xds: 7416, consulApi: 8500 };
