# Discovery, the version, health, and paths that lead nowhere.

- name: A group is described with or without the last slash
  steps:
  - GET: /apis/autoscaling/
  - GET: /apis/autoscaling
  - GET: /apis/batch/
  - GET: /apis/batch
  - GET: /apis/apps/
  - GET: /apis/apps

- name: The extensions group is gone, in plain text
  steps:
  - GET: /apis/extensions/
  - GET: /apis/extensions
  - GET: /apis/extensions/v1beta1
  - GET: /apis/extensions/v1beta1/namespaces/${ns}/jobs
  - {POST: '/apis/extensions/v1beta1/namespaces/${ns}/deployments', body: {}}

- name: The Accept header chooses between JSON and YAML by order and quality
  steps:
  - {GET: /api/, headers: {Accept: ''}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: '*/*'}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: application/yaml}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: 'application/json, application/yaml'}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: 'application/yaml, application/json'}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: 'application/json;q=0.5, application/yaml'}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: application}}
  - {GET: /api/, headers: {Accept: text/html}}
