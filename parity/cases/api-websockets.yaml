- name: A watch over a WebSocket sends each event as a line of text, and closes after timeoutSeconds
  steps:
  - GET: /api/v1/namespaces/${ns}/configmaps
    save: {rv: metadata.resourceVersion}
    quiet: true
  - &create {POST: "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: a}, data: {word: grüß}}, quiet: true}
  - {PATCH: "/api/v1/namespaces/${ns}/configmaps/a", type: merge, body: {data: {key: value}}, quiet: true}
  - {DELETE: "/api/v1/namespaces/${ns}/configmaps/a", quiet: true}
  - SOCKET: /api/v1/namespaces/${ns}/configmaps?watch=true&resourceVersion=${rv}&timeoutSeconds=1
    headers: {Sec-WebSocket-Extensions: permessage-deflate}
    events: 5

- name: Protobuf events are binary messages with no length before them
  steps:
  - *create
  - SOCKET: &maps /api/v1/namespaces/${ns}/configmaps?watch=true
    headers: {Accept: application/vnd.kubernetes.protobuf}
    events: 1

- name: The watch paths and other views of an object work over a WebSocket
  steps:
  - *create
  - {SOCKET: "/api/v1/watch/namespaces/${ns}/configmaps", events: 1}
  - {SOCKET: "/api/v1/watch/namespaces/${ns}/configmaps/a", events: 1}
  - SOCKET: *maps
    headers: {Accept: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
    events: 1

- name: A ping is answered, text is ignored, and a close is returned
  steps:
  - {SOCKET: *maps, says: [text, ping], events: 1}
  - {SOCKET: *maps, says: [close], events: 2}

- name: A WebSocket needs a key, version 13 and an origin
  steps:
  - {SOCKET: *maps, events: 0, headers: {Sec-WebSocket-Key: null}}
  - {SOCKET: *maps, events: 0, headers: {Sec-WebSocket-Version: "8"}}
  - {SOCKET: *maps, events: 0, headers: {Sec-WebSocket-Version: null, Origin: null}}
  - {SOCKET: *maps, events: 0, headers: {Origin: null}}
  - {SOCKET: *maps, events: 0, headers: {Origin: "null"}}
  - {SOCKET: *maps, events: 0, headers: {Origin: "127.0.0.1:80"}}
  - {SOCKET: *maps, events: 0, headers: {Origin: "http://a b"}}
  - {SOCKET: *maps, events: 0, headers: {Origin: "localhost:80"}}
  - {SOCKET: *maps, events: 0, headers: {Origin: /page}}
  - {SOCKET: *maps, events: 0, headers: {Origin: "*"}}

- name: A watch agrees to any one subprotocol, and refuses several
  steps:
  - {SOCKET: *maps, events: 0, headers: {Sec-WebSocket-Protocol: anything}}
  - {SOCKET: *maps, events: 0, headers: {Sec-WebSocket-Protocol: "one, two"}}

- name: Only a watch with both headers of an upgrade gets a WebSocket
  steps:
  - *create
  - {SOCKET: *maps, events: 0, headers: {Connection: "keep-alive, upgrade", Upgrade: WebSocket}}
  - {SOCKET: *maps, events: 1, headers: {Connection: null}, pick: ['*.type']}
  - {SOCKET: *maps, events: 1, headers: {Upgrade: other}, pick: ['*.type']}
  - {GET: "/api/v1/namespaces/${ns}/configmaps", headers: {Connection: Upgrade, Upgrade: websocket}, pick: [kind]}

- name: A watch that is refused gets its error before the handshake is looked at
  steps:
  - {SOCKET: "/api/v1/namespaces/${ns}/configmaps?watch=true&fieldSelector=data=a", events: 0, headers: {Origin: null}}
  - {SOCKET: "/api/v1/namespaces/${ns}/nothings?watch=true", events: 0}
  - {SOCKET: *maps, events: 0, headers: {Authorization: Bearer wrong}}
  - {SOCKET: *maps, events: 0, headers: {Authorization: null}}
  - {SOCKET: *maps, events: 0, headers: {Accept: application/yaml}}

- name: A bearer token may come as a subprotocol, beside one other
  steps:
  - {SOCKET: *maps, events: 0, headers: {Authorization: null, Sec-WebSocket-Protocol: "${tokenProtocol}, other"}}
  - {SOCKET: *maps, events: 0, headers: {Authorization: null, Sec-WebSocket-Protocol: "${tokenProtocol}"}}
  - {SOCKET: *maps, events: 0, headers: {Authorization: null, Sec-WebSocket-Protocol: "${tokenProtocol}, one, two"}}
  - {SOCKET: *maps, events: 0, headers: {Authorization: null, Sec-WebSocket-Protocol: "${tokenProtocol}, ${tokenProtocol}, other"}}
  - {SOCKET: *maps, events: 0, headers: {Authorization: null, Sec-WebSocket-Protocol: "${tokenProtocol}=, other"}}
  - {SOCKET: *maps, events: 0, headers: {Authorization: null, Sec-WebSocket-Protocol: "base64url.bearer.authorization.k8s.io.d3Jvbmc, other"}}
  - {SOCKET: *maps, events: 0, headers: {Authorization: null, Sec-WebSocket-Protocol: "base64url.bearer.authorization.k8s.io., other"}}
  - {SOCKET: *maps, events: 0, headers: {Sec-WebSocket-Protocol: "${tokenProtocol}, other"}}
  - {WATCH: *maps, events: 0, headers: {Authorization: null, Sec-WebSocket-Protocol: "${tokenProtocol}, other"}}
