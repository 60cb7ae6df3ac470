/** The manager of what people apply, unless they name another. */
export const MANIFEST_MANAGER = 'manifest';
/** The manager of what membership makes up by itself. */
export const MEMBERSHIP_MANAGER = 'muster/membership';
export const agentManager = (agent: string): string => `agent/${agent}`;
/** The manager of all that a Kubernetes bridge imports from its cluster. */
export const kubeManager = (cluster: string): string => `kube/${cluster}`;
