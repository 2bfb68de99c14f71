version: 1
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: default}}
controllers:
  - {name: nobody, command: [sh, -c, '"$KUBECTL" get --raw /version; exec sleep 600']}
steps:
  - run: [sh, -c, 'eval "\"$KUBECTL\" $TRESPASS"']
