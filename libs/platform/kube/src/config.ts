import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
// The package's index would bring in a client for every API of Kubernetes.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { messageOf, MusterError } from '@muster/contracts/core';

export { KubeConfig };

/** From a file, else KUBECONFIG, else the pod's service account, else the user's own file. */
export function loadKubeConfig(file?: string, env: NodeJS.ProcessEnv = {}): KubeConfig {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = env;
  const own = join(env.HOME ?? homedir(), '.kube', 'config');
  const config = new KubeConfig();
  try {
    if (file !== undefined) config.loadFromFile(file);
    else if (KUBECONFIG) for (const each of KUBECONFIG.split(delimiter).filter(Boolean)) config.mergeConfig(read(each));
    // The library takes the address from the process, since the service account's files belong to that too.
    else if (KUBERNETES_SERVICE_HOST) config.loadFromCluster();
    else if (existsSync(own)) config.loadFromFile(own);
  } catch (cause) {
    // Only the first line: a YAML error goes on to quote the file, which holds credentials.
    const [reason] = messageOf(cause).split('\n');
    throw new MusterError(
      'usage',
      `cannot read the kubeconfig ${file ?? KUBECONFIG ?? own}: ${reason ?? ''}; correct it`,
      { cause },
    );
  }
  if (config.getCurrentCluster()) return config;
  throw new MusterError(
    'usage',
    'no Kubernetes cluster is configured; set KUBECONFIG or --kubeconfig to a file with a current context',
  );
}

function read(file: string): KubeConfig {
  const config = new KubeConfig();
  config.loadFromFile(file);
  return config;
}
