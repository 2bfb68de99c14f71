version: 1
name: a password is made, lengthened and removed
timeout: 1m   # Python takes seconds to import the Kubernetes client
setup: [crd.yaml]
controllers:
  - name: passwords
    command: [kopf, run, --standalone, --all-namespaces, passwords.py]
steps:
  - apply: {apiVersion: passwords.example.com/v1, kind: Password, metadata: {name: database}, spec: {length: 12}}
  - wait: get('Password', 'database').status.length == 12
  - patch: Password/database
    merge: {spec: {length: 24}}
  - wait: get('Password', 'database').status.length == 24
  - wait: size(get('Secret', 'database').data.password) == 32   # in base64
  - delete: Password/database
always:
  - name: a password changes only with its length
    each: Secret
    rule: self.data == oldSelf.data || size(self.data.password) != size(oldSelf.data.password)
eventually:
  - name: nothing is left
    rule: size(objects('Password')) == 0 && get('Secret', 'database') == null
