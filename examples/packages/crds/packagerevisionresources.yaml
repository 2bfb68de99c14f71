apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: packagerevisionresources.packages.example.com
spec:
  group: packages.example.com
  scope: Namespaced
  names: {kind: PackageRevisionResources, plural: packagerevisionresources, singular: packagerevisionresource}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Sealed, type: boolean, jsonPath: .spec.sealed}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [resources]
              x-kubernetes-validations:
                - rule: '!oldSelf.sealed || self.resources == oldSelf.resources'
                  message: the files are sealed; move the revision back to Draft to change them
              properties:
                resources:
                  description: The text of each file, by its path.
                  type: object
                  additionalProperties: {type: string}
                sealed:
                  description: Set by the operator while the revision is not a draft.
                  type: boolean
                  default: false
