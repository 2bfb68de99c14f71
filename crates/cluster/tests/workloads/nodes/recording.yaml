- seconds: 1
  stage: all is well
  state:
    daemons: >-
      currentNumberScheduled=1 desiredNumberScheduled=1 numberAvailable=1
      numberReady=1 observedGeneration=1 updatedNumberScheduled=1
    endpoints:
    - 1
    - 0
    node:
    - DiskPressure False KubeletHasNoDiskPressure
    - MemoryPressure False KubeletHasSufficientMemory
    - PIDPressure False KubeletHasSufficientPID
    - Ready True KubeletReady
    pods:
      agent:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready True 1
        is: node-2 Running 1
      db:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready True 1
        is: node-2 Running 1
      plain:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready True 1
        is: node-2 Running 1
      stubborn:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready True 1
        is: node-2 Running 1
    set: >-
      availableReplicas=1 currentReplicas=1 observedGeneration=1 readyReplicas=1
      replicas=1 updatedReplicas=1
    slices:
    - ready: true
      serving: true
      terminating: false
    taints: []
- seconds: 42
  stage: the node is lost
  state:
    daemons: numberMisscheduled=1 observedGeneration=1
    endpoints:
    - 0
    - 1
    node:
    - DiskPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - MemoryPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - PIDPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - Ready Unknown NodeStatusUnknown Kubelet stopped posting node status.
    pods:
      agent:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
      db:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
      plain:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
      stubborn:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
    set: currentReplicas=1 observedGeneration=1 replicas=1 updatedReplicas=1
    slices:
    - ready: false
      serving: false
      terminating: false
    taints:
    - node.kubernetes.io/unreachable NoExecute
    - node.kubernetes.io/unreachable NoSchedule
- seconds: 8
  stage: a toleration runs out
  state:
    daemons: numberMisscheduled=1 observedGeneration=1
    endpoints:
    - 0
    - 0
    node:
    - DiskPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - MemoryPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - PIDPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - Ready Unknown NodeStatusUnknown Kubelet stopped posting node status.
    pods:
      agent:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
      db:
        conditions:
        - ContainersReady True 1
        - "DisruptionTarget True 1 DeletionByTaintManager Taint manager: deleting due to NoExecute taint"
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1 30
      plain:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
      stubborn:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
    set: observedGeneration=1 replicas=1
    slices:
    - ready: false
      serving: false
      terminating: true
    taints:
    - node.kubernetes.io/unreachable NoExecute
    - node.kubernetes.io/unreachable NoSchedule
- seconds: 1
  stage: the node is back
  state:
    daemons: >-
      currentNumberScheduled=1 desiredNumberScheduled=1 numberAvailable=1
      numberReady=1 observedGeneration=1 updatedNumberScheduled=1
    endpoints:
    - 1
    - 0
    node:
    - DiskPressure False KubeletHasNoDiskPressure
    - MemoryPressure False KubeletHasSufficientMemory
    - PIDPressure False KubeletHasSufficientPID
    - Ready True KubeletReady
    pods:
      agent:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready True 1
        is: node-2 Running 1
      db:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready True 1
        is: node-2 Running 1
      plain:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready True 1
        is: node-2 Running 1
      stubborn:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready True 1
        is: node-2 Running 1
    set: >-
      availableReplicas=1 currentReplicas=1 observedGeneration=1 readyReplicas=1
      replicas=1 updatedReplicas=1
    slices:
    - ready: true
      serving: true
      terminating: false
    taints: []
- seconds: 64
  stage: it is lost again
  state:
    daemons: numberMisscheduled=1 observedGeneration=1
    endpoints:
    - 0
    - 0
    node:
    - DiskPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - MemoryPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - PIDPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - Ready Unknown NodeStatusUnknown Kubelet stopped posting node status.
    pods:
      agent:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
      db:
        conditions:
        - ContainersReady True 1
        - "DisruptionTarget True 1 DeletionByTaintManager Taint manager: deleting due to NoExecute taint"
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1 30
      plain:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
      stubborn:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
    set: observedGeneration=1 replicas=1
    slices:
    - ready: false
      serving: false
      terminating: true
    taints:
    - node.kubernetes.io/unreachable NoExecute
    - node.kubernetes.io/unreachable NoSchedule
- seconds: 13
  stage: it is out of service
  state:
    daemons: observedGeneration=1
    endpoints:
    - 0
    - 0
    node:
    - DiskPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - MemoryPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - PIDPressure Unknown NodeStatusUnknown Kubelet stopped posting node status.
    - Ready Unknown NodeStatusUnknown Kubelet stopped posting node status.
    pods:
      db:
        conditions:
        - "PodScheduled False 1 Unschedulable 0/3 nodes are available: 2 node(s) didn't match Pod's node affinity/selector, 1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }."
        is: Pending
      plain:
        conditions:
        - ContainersReady True 1
        - "DisruptionTarget True 1 DeletionByTaintManager Taint manager: deleting due to NoExecute taint"
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Failed 2 0
      stubborn:
        conditions:
        - ContainersReady True 1
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Running 1
    set: currentReplicas=1 observedGeneration=1 replicas=1 updatedReplicas=1
    slices: []
    taints:
    - node.kubernetes.io/out-of-service NoExecute
    - node.kubernetes.io/unreachable NoExecute
    - node.kubernetes.io/unreachable NoSchedule
- seconds: 52
  stage: it is deleted
  state:
    daemons: observedGeneration=1
    endpoints:
    - 0
    - 0
    node: []
    pods:
      db:
        conditions:
        - "PodScheduled False 1 Unschedulable 0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector."
        is: Pending
      plain:
        conditions:
        - ContainersReady True 1
        - "DisruptionTarget True 1 DeletionByTaintManager Taint manager: deleting due to NoExecute taint"
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Failed 2 0
      stubborn:
        conditions:
        - ContainersReady True 1
        - "DisruptionTarget True 1 DeletionByPodGC PodGC: node no longer exists"
        - Initialized True 1
        - PodReadyToStartContainers True 1
        - PodScheduled True 1
        - Ready False 1
        is: node-2 Failed 1 0
    set: currentReplicas=1 observedGeneration=1 replicas=1 updatedReplicas=1
    slices: []
    taints: []
