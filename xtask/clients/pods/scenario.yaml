version: 1
name: clients reach a pod
network: private
horizon: 1m
timeout: 1m
controllers: [{name: onlooker, command: [kubectl, get, pods, --watch]}]
pods:
  - command: [redis-server, --protected-mode, "no"]
    http: [{port: 8080, path: "/health?deep=1", body: well}]
    exec: [{command: "version.*", stdout: "7", status: 3}, {command: "(redis-cli|cat).*", run: true}]
steps:
  - run: [kubectl, run, cache, --image, redis, --port, "8080", --expose]
  - wait: condition(get('Pod', 'cache'), 'Ready') == 'True'
  - run: [bash, kubectl.sh]
  - run: [python, port_forward.py]
