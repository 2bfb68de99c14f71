version: 1
name: a website is served, edited and removed
build: [go, build, -o, bin/manager, .]
setup:
  - config/crd/
  - config/webhook/
controllers:
  - name: websites
    command:
      [bin/manager, --webhook-host, 127.0.0.1, --webhook-port, "${PORT_WEBHOOK}", --health, "127.0.0.1:${PORT_HEALTH}"]
    ready: http://127.0.0.1:${PORT_HEALTH}/readyz
    serves:
      - {service: system/webhook-service, port: "${PORT_WEBHOOK}"}
steps:
  - apply: {apiVersion: websites.example.com/v1, kind: Website, metadata: {name: shop}, spec: {body: open}}
  - wait: condition(get('Website', 'shop'), 'Ready') == 'True'
  - patch: Website/shop
    merge: {spec: {body: "<script>"}}
    refused: true
  - patch: Website/shop
    merge: {spec: {body: closed}}
  - wait: get('ConfigMap', 'shop').data['index.html'] == '<title>shop</title>closed'
  - delete: Website/shop
eventually:
  - name: nothing is left
    rule: get('ConfigMap', 'shop') == null && size(objects('Deployment')) + size(objects('Pod')) == 0
