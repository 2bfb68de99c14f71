# kubectl's ways into a pod that runs Redis.
set -euxo pipefail

for websockets in true false; do
  export KUBECTL_REMOTE_COMMAND_WEBSOCKETS=$websockets
  [ "$(echo "set greeting $websockets" | kubectl exec --stdin cache -- redis-cli)" = OK ]
  [ "$(kubectl exec cache -- redis-cli get greeting)" = $websockets ]
  [ "$(seq 200000 | kubectl exec --stdin cache -- cat | cksum)" = "$(seq 200000 | cksum)" ]
  [ "$(kubectl exec cache -- version --short; echo " $?")" = "7 3" ]
done
[[ "$(kubectl exec cache -- reboot 2>&1 || true)" == *'add a `pods` rule with `exec`'* ]]

for target in pods/cache pods/http:cache:8080 services/cache:8080; do
  [ "$(kubectl get --raw "/api/v1/namespaces/default/$target/proxy/health?deep=1")" = well ]
done
[[ "$(kubectl get --raw /api/v1/namespaces/default/pods/cache:81/proxy/ 2>&1 || true)" == *"connection refused"* ]]

exec 3< <(kubectl port-forward cache 7000:6379)
read -r _ <&3
[ "$(redis-cli -p 7000 ping)$(redis-cli -p 7000 get greeting)" = PONGfalse ]

[[ "$(kubectl logs cache)" == *"Ready to accept connections"* ]]
exec 4< <(kubectl logs --follow --tail 1 cache)
read -r _ <&4
redis-cli -h "$(kubectl get pod cache --output 'jsonpath={.status.podIP}')" save
grep --max-count 1 "DB saved" <&4
