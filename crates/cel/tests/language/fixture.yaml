# What the recorded expressions see as `self`.
schema:
  type: object
  properties:
    count: {type: integer}
    ratio: {type: number}
    flag: {type: boolean}
    name: {type: string, maxLength: 20}
    text: {type: string}
    mode: {type: string, enum: [fast, thorough-and-slow]}
    missing: {type: string, maxLength: 5}
    nothing: {type: string, maxLength: 5, nullable: true}
    port: {x-kubernetes-int-or-string: true}
    data: {type: string, format: byte, maxLength: 50}
    wait: {type: string, format: duration}
    day: {type: string, format: date}
    at: {type: string, format: date-time}
    namespace: {type: string, maxLength: 9}
    a-b.c/d__e: {type: integer}
    numbers: {type: array, maxItems: 8, items: {type: integer}}
    words: {type: array, maxItems: 6, items: {type: string, maxLength: 10}}
    many: {type: array, items: {type: object, required: [identifier], properties: {identifier: {type: boolean}}}}
    tags: {type: array, maxItems: 4, x-kubernetes-list-type: set, items: {type: string, maxLength: 3}}
    labels: {type: object, maxProperties: 5, additionalProperties: {type: string, maxLength: 15}}
    groups:
      type: array
      maxItems: 3
      items:
        type: array
        maxItems: 4
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [key]
        items: {type: object, required: [key], properties: {key: {type: string, maxLength: 4}, size: {type: integer}}}
    inner: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {at: {type: string, format: date}}}
    raw: {x-kubernetes-preserve-unknown-fields: true}
    pod: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
self:
  count: 3
  ratio: 2
  flag: true
  name: héllo-wörld-again
  text: the quick brown fox jumps over the lazy dog
  mode: fast
  nothing: null
  port: 80%
  data: aGVsbG8=
  wait: 2 days 3h
  day: "2024-02-29"
  at: "2024-03-10T12:30:45.250+02:00"
  namespace: prod
  a-b.c/d__e: 7
  numbers: [3, 1, 2]
  words: [alpha, beta, gamma-ray]
  many: [{identifier: true}]
  tags: [a, b]
  labels: {app: web}
  groups:
  - [{key: a, size: 1}, {key: b, size: 2}]
  - [{key: b, size: 2}, {key: a, size: 1}]
  - [{key: b, size: 5}, {key: c}]
  inner: {at: "2020-01-01", extra: 1}
  raw: {a: 1}
  pod: {apiVersion: v1, kind: Pod, metadata: {name: p, labels: {a: b}}, spec: {}}
