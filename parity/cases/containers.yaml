- name: Logs and exec need a container of a pod that has a node
  steps:
  - POST: &pods /api/v1/namespaces/${ns}/pods
    body: {metadata: {name: one}, spec: {containers: [&app {name: app, image: app}]}}
    quiet: true
  - POST: *pods
    body:
      metadata: {name: many}
      spec: {nodeName: nowhere, initContainers: [{name: first, image: app}], containers: [*app, {name: proxy, image: app}]}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/one/log
  - GET: /api/v1/namespaces/${ns}/pods/one/log?container=other
  - GET: /api/v1/namespaces/${ns}/pods/many/log
  - GET: /api/v1/namespaces/${ns}/pods/many/log?container=first
  - POST: /api/v1/namespaces/${ns}/pods/none/exec?command=ls&stdout=true
  - POST: /api/v1/namespaces/${ns}/pods/one/exec?command=ls&stdout=true
  - GET: /api/v1/namespaces/${ns}/pods/one/exec?command=ls&stdout=true&container=other
  - GET: /api/v1/namespaces/${ns}/pods/many/exec?command=ls&stdout=true
  - POST: /api/v1/namespaces/${ns}/pods/many/exec?command=ls&stdout=true&container=app

- name: The options of logs are checked before the pod is looked for
  steps:
  - GET: /api/v1/namespaces/${ns}/pods/none/log?tailLines=-1&limitBytes=0&sinceSeconds=0
  - GET: /api/v1/namespaces/${ns}/pods/none/log?sinceSeconds=1&sinceTime=2020-01-01T00:00:00Z
  - GET: /api/v1/namespaces/${ns}/pods/none/log?stream=Stdout
  - GET: /api/v1/namespaces/${ns}/pods/none/log?tailLines=many
  - GET: /api/v1/namespaces/${ns}/pods/none/log?sinceTime=noon
