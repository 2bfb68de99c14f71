- name: Service fields are validated together
  steps:
  - POST: &services /api/v1/namespaces/${ns}/services
    body:
      metadata: {name: a, finalizers: [bare]}
      spec:
        ports:
        - {name: a, port: 0, protocol: X, targetPort: a--b, nodePort: 30100}
        - {name: a, port: 80, appProtocol: a/b/c}
        - {port: 80, targetPort: 70000}
        sessionAffinity: ClientIP
        sessionAffinityConfig: {clientIP: {timeoutSeconds: 0}}
        externalIPs: [x, 127.0.0.1, 0.0.0.0, 169.254.1.1, 224.0.0.1]
        loadBalancerSourceRanges: [" 1.2.3.0/24 ", x]
        allocateLoadBalancerNodePorts: false
        loadBalancerClass: a
        externalTrafficPolicy: X
        internalTrafficPolicy: X
        healthCheckNodePort: 30101
        trafficDistribution: X
    pick: &message [message]
  - {POST: *services, body: {metadata: {name: a}, spec: {type: X, sessionAffinity: X, externalTrafficPolicy: Local}}, pick: *message}
  - {POST: *services, body: {metadata: {name: a}, spec: {type: NodePort, clusterIP: None}}, pick: *message}
  - {POST: *services, body: {metadata: {name: a}, spec: {type: ExternalName, clusterIP: None, ipFamilies: [IPv4], ipFamilyPolicy: SingleStack}}, pick: *message}

- name: Address families must fit each other and the cluster
  steps:
  - {POST: *services, body: {metadata: {name: a}, spec: {clusterIPs: [1.1.1.1], ipFamilies: [X, X], ipFamilyPolicy: X}}, pick: *message}
  - {POST: *services, body: {metadata: {name: a}, spec: {clusterIP: 1.1.1.1, clusterIPs: [1.1.1.2, 1.1.1.3], ipFamilies: [IPv6]}}, pick: *message}
  - {POST: *services, body: {metadata: {name: a}, spec: {clusterIP: None, clusterIPs: [None, x]}}, pick: *message}
  - {POST: *services, body: {metadata: {name: a}, spec: {clusterIP: "fd00::1"}}, pick: *message}
  - {POST: *services, body: {metadata: {name: a}, spec: {ipFamilies: [IPv4, IPv6]}}, pick: *message}
  - {POST: *services, body: {metadata: {name: a}, spec: {ipFamilies: [IPv6], ipFamilyPolicy: RequireDualStack}}, pick: *message}
  - {POST: *services, body: {metadata: {name: a}, spec: {ipFamilyPolicy: PreferDualStack, ports: &ports [{port: 80}]}}, pick: &spec [spec]}
  - {POST: *services, body: {metadata: {name: b}, spec: {clusterIP: None, ipFamilies: [IPv6]}}, pick: *spec}
  - {PATCH: &b "/api/v1/namespaces/${ns}/services/b", type: merge, body: {spec: {ipFamilies: [IPv6]}}, pick: *message}
  - {PATCH: *b, type: merge, body: {spec: {selector: {a: b}}}, pick: *message}
  - {PATCH: *b, type: merge, body: {spec: {ipFamilyPolicy: SingleStack}}, pick: *spec}

- name: A change of type drops and allocates what depends on it
  steps:
  - {POST: *services, body: {metadata: {name: b}, spec: {type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerClass: a.io/b, ports: *ports}}, pick: *spec}
  - {PATCH: &status "/api/v1/namespaces/${ns}/services/b/status", type: merge, body: {status: {loadBalancer: {ingress: [{ip: 1.2.3.4}, {hostname: a.io}]}}}, pick: [status]}
  - {PATCH: *status, type: merge, body: {status: {loadBalancer: {ingress: [{ip: x, ipMode: X}, {hostname: 1.2.3.4, ipMode: VIP}]}}}, pick: *message}
  - {GET: *b, headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}, pick: [rows.0.cells.1, rows.0.cells.3, rows.0.cells.6]}
  - {PATCH: *b, type: merge, body: {spec: {loadBalancerClass: other, healthCheckNodePort: 30043}}, pick: *message}
  - {PATCH: *b, type: merge, body: {spec: {type: ExternalName, externalName: a.io.}}, pick: [spec, status]}
  - {PATCH: *b, type: merge, body: {spec: {type: NodePort}}, pick: *spec}
  - {PATCH: *b, type: merge, body: {spec: {clusterIP: None}}, pick: *message}
  - {PATCH: *status, type: merge, body: {status: {loadBalancer: {ingress: [{ip: 1.2.3.4}]}}}, pick: *message}

- name: Node ports are shared by the protocols of one port and kept by name
  steps:
  - POST: *services
    body: {metadata: {name: b}, spec: {type: NodePort, ports: [{name: t, port: 53}, {name: u, port: 53, protocol: UDP, nodePort: 30041}]}}
    pick: &numbers [spec.ports.*.nodePort]
  - {PUT: *b, body: {metadata: {name: b}, spec: {type: NodePort, ports: [{name: t, port: 54}]}}, pick: *numbers}
  - POST: *services
    body: {metadata: {name: c}, spec: {type: NodePort, ports: [{name: a, port: 1, nodePort: 30042}, {name: b, port: 2, nodePort: 30042}]}}
    pick: *message
  - {POST: *services, body: {metadata: {name: c}, spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30041, ports: *ports}}}
  - {POST: *services, body: {metadata: {name: c}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: *ports}}, pick: *spec}
  - {DELETE: *b, quiet: true}
  - {POST: *services, body: {metadata: {name: b}, spec: {type: NodePort, ports: [{port: 1, nodePort: 30041}]}}, pick: *numbers}
  - {DELETE: *b, quiet: true}

- name: A service has an IPAddress and takes it and its endpoints with it
  steps:
  - {POST: *services, body: {metadata: {name: b}, spec: {ports: *ports}}, save: {address: spec.clusterIP}, quiet: true}
  - {GET: &address "/apis/networking.k8s.io/v1/ipaddresses/${address}", pick: [metadata.labels, spec]}
  - {POST: &endpoints "/api/v1/namespaces/${ns}/endpoints", body: {metadata: {name: b}}, pick: [kind]}
  - {DELETE: *b, quiet: true}
  - {GET: *address, quiet: true}
  - {GET: *endpoints, pick: [items]}

- name: Ignored fields and odd spellings of addresses are warned about
  steps:
  - POST: *services
    body:
      metadata: {name: a, annotations: {service.kubernetes.io/topology-aware-hints: auto}}
      spec: {clusterIP: None, externalName: a, externalIPs: [01.2.3.4, "2001:DB8::1"], loadBalancerIP: 1.2.3.4, sessionAffinity: ClientIP}
    pick: [spec.sessionAffinityConfig]
  - POST: *services
    body: {metadata: {name: b}, spec: {type: LoadBalancer, ports: *ports, loadBalancerSourceRanges: [1.2.3.4/24, 01.2.3.0/24, "2001:DB8::/64"]}}
    pick: [kind]

- name: Endpoints are defaulted, validated and summed up
  steps:
  - POST: *endpoints
    body: {metadata: {name: a}, subsets: [{}, {addresses: [{ip: x, hostname: a.b}, {ip: 127.0.0.1}], ports: [{port: 0}, {name: a, port: 1, protocol: X}]}]}
    pick: *message
  - POST: *endpoints
    body: {metadata: {name: a}, subsets: [{addresses: [{ip: 2.2.2.2}, {ip: "fd00::1"}], ports: [{name: b, port: 2}, {name: a, port: 1}]}]}
    pick: [subsets]
  - {GET: *endpoints, headers: *table, pick: [rows.0.cells.1]}

- name: Endpoint slices are validated by their address type and count generations
  steps:
  - POST: &slices /apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices
    body:
      metadata: {name: a}
      addressType: IPv6
      ports: [{}, {protocol: X}]
      endpoints: [{addresses: []}, {addresses: [1.2.3.4, "FD00::1", "::1"], hints: {forZones: [{name: a}, {name: a}]}}]
    pick: *message
  - {POST: *slices, body: {metadata: {name: a}}, pick: *message}
  - {POST: *slices, body: {metadata: {name: a}, addressType: FQDN, endpoints: [{addresses: [a.io], deprecatedTopology: {a: b}}]}, pick: [endpoints, ports]}
  - {PATCH: &slice "/apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices/a", type: merge, body: {metadata: {labels: {a: b}}}, pick: [metadata.generation]}
  - {PATCH: *slice, type: merge, body: {addressType: IPv4}, pick: *message}
  - {GET: *slices, headers: *table, pick: [rows.0.cells.2, rows.0.cells.3]}

- name: Ingress rules, backends and classes are validated
  steps:
  - {POST: &ingresses "/apis/networking.k8s.io/v1/namespaces/${ns}/ingresses", body: {metadata: {name: a}}, pick: *message}
  - POST: *ingresses
    body:
      metadata: {name: a, annotations: {kubernetes.io/ingress.class: a}}
      spec:
        ingressClassName: b
        defaultBackend: {resource: {kind: a/b}}
        rules:
        - {host: 1.2.3.4, http: {paths: []}}
        - host: a.*.io
          http:
            paths:
            - {pathType: Exact, path: a//b/., backend: {}}
            - {pathType: X, backend: {service: {name: a}}}
            - {pathType: Prefix, backend: {service: {port: {name: a, number: 1}}}}
    pick: *message
  - POST: *ingresses
    body: {metadata: {name: a, annotations: {kubernetes.io/ingress.class: a}}, spec: {tls: [{}], rules: [{host: a}, {host: b}, {host: c}, {host: d}]}}
    pick: [metadata.generation]
  - {GET: *ingresses, headers: *table, pick: [rows.0.cells.1, rows.0.cells.2, rows.0.cells.4]}
  - {POST: &classes /apis/networking.k8s.io/v1/ingressclasses, body: {metadata: {name: a}, spec: {controller: a, parameters: {kind: a, name: b, namespace: c}}}, pick: *message}
  - {POST: *classes, body: {metadata: {name: a}, spec: {controller: a.io/b c, parameters: {scope: Namespace}}}, pick: *message}

- name: Network policy ports and peers are validated
  steps:
  - POST: /apis/networking.k8s.io/v1/namespaces/${ns}/networkpolicies
    body:
      metadata: {name: a}
      spec:
        podSelector: {matchExpressions: [{key: a, operator: In}, {key: a, operator: Exists, values: [b]}, {key: a, operator: X}]}
        policyTypes: [X]
        ingress: [{ports: [{endPort: 1}, {port: a, endPort: 1}, {port: 5, endPort: 0, protocol: X}], from: [{}]}]
        egress: [{to: [{ipBlock: {cidr: 1.0.0.0/8, except: [x, 1.0.0.0/8, 2.0.0.0/16]}, podSelector: {}}, {ipBlock: {}}]}]
    pick: *message

- name: Addresses and service ranges take one spelling only
  steps:
  - {POST: /apis/networking.k8s.io/v1/ipaddresses, body: {metadata: {name: "FD00::1"}}, pick: *message}
  - {POST: &ranges /apis/networking.k8s.io/v1/servicecidrs, body: {metadata: {name: a}, spec: {cidrs: [1.2.3.4/24, 01.2.3.0/24]}}, pick: *message}
  - {POST: *ranges, body: {metadata: {name: a}, spec: {cidrs: [a, b, c]}}, pick: *message}
  - {GET: /apis/networking.k8s.io/v1/servicecidrs/kubernetes, pick: [spec, status]}
