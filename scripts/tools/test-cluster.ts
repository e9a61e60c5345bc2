/** The one address outside the node that pods of the test cluster can reach. */
export const HOST_FROM_PODS = '10.0.2.100';

/** A server on this port of 127.0.0.1 answers pods at `MOCK_URL_FROM_PODS`. */
export const MOCK_PORT = 8080;

export const MOCK_URL_FROM_PODS = `http://${HOST_FROM_PODS}:${MOCK_PORT}`;

/** The name of the only context in the cluster's `KUBECONFIG`. */
export const CLUSTER_CONTEXT = 'plait-test';
