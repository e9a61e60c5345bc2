import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { HOST_FROM_PODS, MOCK_PORT } from '../test-cluster';
import { API_PORT } from './credentials';
import { drive, guestCommand } from './guest';

export const NODE_NAME = 'localhost';

const KUBELET_PORT = 10250;

/** QEMU's network is 10.0.2.0/24. The node has the lower half, and its pods the upper. */
const NODE_ADDRESS = '10.0.2.15';

const POD_NETWORK = {
  cniVersion: '0.4.0',
  name: 'plait-test',
  type: 'ptp',
  ipam: { type: 'host-local', subnet: '10.0.2.128/25', routes: [{ dst: `${HOST_FROM_PODS}/32` }] },
};

const KUBELET_CONFIG = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  // Only the private network reaches it, so the API server needs no certificate to.
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  cgroupDriver: 'cgroupfs',
  makeIPTablesUtilChains: false,
  // An image that was collected could not be pulled again.
  imageGCHighThresholdPercent: 100,
  runtimeRequestTimeout: '10m',
};

const START = `
hostname ${NODE_NAME}
ip address add ${NODE_ADDRESS}/25 dev eth0
ip link set eth0 up
ip route add default dev eth0
# The node answers for its pods' addresses, which saves having iptables translate them.
sysctl -w net.ipv4.conf.eth0.proxy_arp=1 net.ipv4.neigh.eth0.proxy_delay=0 net.ipv4.ip_forward=1
kubelet --config=/etc/kubelet.json --kubeconfig=/etc/kubeconfig --node-ip=${NODE_ADDRESS}
`;

/** Returns the command of the virtual machine in which the kubelet and containerd run. */
export async function nodeCommand(node: {
  packages: string;
  disk: string;
  scratch: string;
  kubeconfig: string;
}): Promise<[string, ...string[]]> {
  const files = {
    '/etc/kubeconfig': await readFile(node.kubeconfig, 'utf8'),
    '/etc/kubelet.json': JSON.stringify(KUBELET_CONFIG),
    '/etc/cni/net.d/pods.conf': JSON.stringify(POD_NETWORK),
    '/etc/hosts': `127.0.0.1 ${NODE_NAME}\n`,
    '/etc/resolv.conf': '',
    '/etc/machine-id': `${randomBytes(16).toString('hex')}\n`,
  };
  const network = [
    'user,id=net,restrict=on,ipv6=off',
    `hostfwd=tcp:127.0.0.1:${KUBELET_PORT}-${NODE_ADDRESS}:${KUBELET_PORT}`,
    // A command is started for each connection. Given an address, QEMU would make only one.
    ...[API_PORT, MOCK_PORT].map(
      (port) => `guestfwd=tcp:${HOST_FROM_PODS}:${port}-cmd:busybox nc 127.0.0.1 ${port}`,
    ),
  ];
  return [
    ...(await guestCommand({ ...node, files, script: START })),
    ...drive(node.disk, 'temporary'),
    ...['-netdev', network.join(','), '-device', 'virtio-net-pci,netdev=net,romfile='],
  ];
}
