apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostedcontrolplanes.hosted.example.com
spec:
  group: hosted.example.com
  scope: Namespaced
  names: {kind: HostedControlPlane, plural: hostedcontrolplanes, singular: hostedcontrolplane}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [releaseImage]
              properties:
                releaseImage:
                  description: The image of the API server and the ingress operator.
                  type: string
                autoNode:
                  type: object
                  required: [provisioner]
                  properties:
                    provisioner:
                      description: Karpenter enables automatic nodes.
                      type: string
            status:
              type: object
              properties:
                autoNode:
                  description: Absent while automatic nodes are disabled.
                  type: object
                  required: [nodeCount]
                  properties:
                    nodeCount: {type: integer, minimum: 0}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
