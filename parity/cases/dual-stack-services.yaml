# Services in a cluster that has a range of each address family.

- name: A Service gets the families that its policy asks for
  steps:
  - {GET: /apis/networking.k8s.io/v1/servicecidrs/kubernetes, pick: [spec]}
  - {POST: &services "/api/v1/namespaces/${ns}/services", body: {metadata: {name: a}, spec: &port {ports: [{port: 80}]}}, pick: &shown [spec.clusterIP, spec.clusterIPs, spec.ipFamilies, spec.ipFamilyPolicy, details.causes]}
  - {POST: *services, body: {metadata: {name: b}, spec: {<<: *port, ipFamilyPolicy: PreferDualStack}}, pick: *shown}
  - {POST: *services, body: {metadata: {name: c}, spec: {<<: *port, ipFamilyPolicy: RequireDualStack, ipFamilies: [IPv6]}}, pick: *shown}
  - {POST: *services, body: {metadata: {name: d}, spec: {<<: *port, ipFamilies: [IPv6]}}, pick: *shown}
  - {POST: *services, body: {metadata: {name: e}, spec: {<<: *port, ipFamilies: [IPv4, IPv6]}}, pick: *shown}
  - {POST: *services, body: {metadata: {name: f}, spec: {clusterIP: None, selector: {a: b}, ipFamilyPolicy: PreferDualStack}}, pick: *shown}
  - {POST: "/api/v1/namespaces/${ns}/services?dryRun=All", body: {metadata: {name: g}, spec: {<<: *port, ipFamilyPolicy: RequireDualStack}}, pick: *shown}

- name: A second address is taken and given back
  steps:
  - {POST: *services, body: {metadata: {name: a}, spec: *port}, quiet: true}
  - {PATCH: &service "/api/v1/namespaces/${ns}/services/a", type: merge, body: {spec: {ipFamilyPolicy: RequireDualStack}}, pick: *shown, save: {first: spec.clusterIPs.0, second: spec.clusterIPs.1}}
  - {PATCH: *service, type: merge, body: {spec: {ipFamilies: [IPv6, IPv4]}}, pick: *shown}
  - {PATCH: *service, type: merge, body: {spec: {clusterIPs: ["${first}", "fd00:10::ffff"]}}, pick: *shown}
  - {PATCH: *service, type: merge, body: {spec: {clusterIPs: ["${first}"]}}, pick: *shown}
  - {PUT: *service, body: {metadata: {name: a}, spec: *port}, pick: *shown}
  - {PATCH: *service, type: merge, body: {spec: {ipFamilyPolicy: SingleStack}}, pick: *shown}
  - {GET: &address "/apis/networking.k8s.io/v1/ipaddresses/${second}", until: {code: 404}, quiet: true}
  - {PATCH: *service, type: merge, body: {spec: {ipFamilyPolicy: PreferDualStack, clusterIPs: ["${first}", "fd01::1"]}}, pick: *shown}
  - {PATCH: *service, type: merge, body: {spec: {ipFamilyPolicy: PreferDualStack}}, pick: *shown, save: {second: spec.clusterIPs.1}}
  - {DELETE: *service, quiet: true}
  - {GET: *address, until: {code: 404}, quiet: true}
  - {POST: *services, body: {metadata: {name: b}, spec: {<<: *port, ipFamilyPolicy: RequireDualStack}}, save: {second: spec.clusterIPs.1}, quiet: true}
  - {GET: *address, pick: [metadata.labels, spec]}
  - {POST: *services, body: {metadata: {name: c}, spec: {<<: *port, clusterIP: "${second}"}}, pick: *shown}
