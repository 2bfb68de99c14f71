apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostedclusters.hosted.example.com
spec:
  group: hosted.example.com
  scope: Namespaced
  names: {kind: HostedCluster, plural: hostedclusters, singular: hostedcluster}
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
