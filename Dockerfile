# A target for each service, which holds only that service, and `muster` for the whole command line:
#
#   docker build --target gateway --tag muster/gateway .
FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
COPY tools/install-packages.mjs tools/
RUN npm run setup
COPY . .
RUN npx nx run-many --target build --output-style static

# A bundle holds all that it needs, so no image has node_modules.
FROM node:24-bookworm-slim AS base
RUN ln -s /opt/muster/dist/muster.js /usr/local/bin/muster && install -d -o node -g node /var/lib/muster
COPY package.json LICENSE /opt/muster/
COPY deploy/images/muster-ready /usr/local/bin/
# By number, so that Kubernetes can tell that it is not root. This is the base image's user "node".
USER 1000:1000
ENTRYPOINT ["muster"]

# Probes come from beyond the container's loopback. A service refuses that until it is given credentials.
FROM base AS service
ENV MUSTER_HOST=0.0.0.0

FROM service AS router
USER root
RUN apt-get update && apt-get install -y --no-install-recommends haproxy && rm -rf /var/lib/apt/lists/*
USER 1000:1000
ENV MUSTER_BIND=0.0.0.0
COPY --from=build /src/dist-images/router /opt/muster/dist
CMD ["serve", "router"]

FROM service AS gateway
COPY --from=build /src/dist-images/gateway /opt/muster/dist
CMD ["serve", "gateway"]

FROM service AS registration
COPY --from=build /src/dist-images/registration /opt/muster/dist
CMD ["serve", "registration"]

FROM service AS health-aggregation
COPY --from=build /src/dist-images/health-aggregation /opt/muster/dist
CMD ["serve", "health-aggregation"]

FROM service AS membership
COPY --from=build /src/dist-images/membership /opt/muster/dist
CMD ["serve", "membership"]

FROM service AS remediation
COPY --from=build /src/dist-images/remediation /opt/muster/dist
CMD ["serve", "remediation"]

FROM service AS auth
COPY --from=build /src/dist-images/auth /opt/muster/dist
CMD ["serve", "auth"]

FROM service AS dns
ENV MUSTER_BIND=0.0.0.0
COPY --from=build /src/dist-images/dns /opt/muster/dist
CMD ["serve", "dns"]

FROM service AS consul-api
COPY --from=build /src/dist-images/consul-api /opt/muster/dist
CMD ["serve", "consul-api"]

FROM service AS xds
COPY --from=build /src/dist-images/xds /opt/muster/dist
CMD ["serve", "xds"]

FROM service AS prober
# Each look-up of a name takes one of half of these threads.
ENV UV_THREADPOOL_SIZE=32
COPY --from=build /src/dist-images/prober /opt/muster/dist
CMD ["serve", "prober"]

FROM service AS incidents
COPY --from=build /src/dist-images/incidents /opt/muster/dist
CMD ["serve", "incidents"]

FROM service AS notifier
COPY --from=build /src/dist-images/notifier /opt/muster/dist
CMD ["serve", "notifier"]

FROM service AS kube-bridge
COPY --from=build /src/dist-images/kube-bridge /opt/muster/dist
CMD ["serve", "kube-bridge"]

FROM service AS consul-bridge
COPY --from=build /src/dist-images/consul-bridge /opt/muster/dist
CMD ["serve", "consul-bridge"]

FROM base AS muster
COPY --from=build /src/dist /opt/muster/dist
CMD ["--help"]
