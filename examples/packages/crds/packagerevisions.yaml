apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: packagerevisions.packages.example.com
spec:
  group: packages.example.com
  scope: Namespaced
  names: {kind: PackageRevision, plural: packagerevisions, singular: packagerevision}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Lifecycle, type: string, jsonPath: .status.lifecycle}
        - {name: Revision, type: integer, jsonPath: .status.revision}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: self.metadata.name == self.spec.repository + '.' + self.spec.packageName + '.' + self.spec.workspaceName
              message: the name must be <repository>.<packageName>.<workspaceName>
            - rule: >-
                self.spec.lifecycle == oldSelf.spec.lifecycle ||
                self.spec.lifecycle in (
                  oldSelf.spec.lifecycle == 'Draft' ? ['Proposed'] :
                  oldSelf.spec.lifecycle == 'Proposed' ? ['Draft', 'Published'] :
                  oldSelf.spec.lifecycle == 'DeletionProposed' ? ['Published'] :
                  has(oldSelf.status) && oldSelf.status.revision > 0 ? ['DeletionProposed'] : ['Draft'])
              message: the lifecycle cannot change in this way
              fieldPath: .spec.lifecycle
          properties:
            spec:
              type: object
              required: [repository, packageName, workspaceName, source]
              properties:
                repository: &name-part
                  type: string
                  maxLength: 63
                  pattern: '^[a-z0-9-]+$'
                  x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]
                packageName: *name-part
                workspaceName: *name-part
                source:
                  description: Where the first files come from. Exactly one field is set.
                  type: object
                  minProperties: 1
                  maxProperties: 1
                  x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]
                  properties:
                    init: {type: object}
                    cloneFrom:
                      type: object
                      required: [upstreamRef]
                      properties:
                        upstreamRef: &reference
                          type: object
                          required: [name]
                          properties:
                            name: {type: string, minLength: 1, maxLength: 253}
                    copyFrom: *reference
                lifecycle:
                  description: The lifecycle that the user asks for.
                  type: string
                  default: Draft
                  enum: [Draft, Proposed, Published, DeletionProposed]
                  x-kubernetes-validations:
                    - rule: oldSelf.hasValue() || self in ['Draft', 'Proposed']
                      optionalOldSelf: true
                      message: a revision starts as Draft or Proposed
            status:
              type: object
              required: [lifecycle, revision]
              properties:
                lifecycle:
                  description: The lifecycle in effect.
                  type: string
                  enum: [Draft, Proposed, Published, DeletionProposed]
                revision: {type: integer, minimum: 0, description: 0 until publication.}
                numbering: {type: boolean, description: True while this revision takes its number.}
                publishedAt: {type: string, format: date-time}
                creationSource: {type: string}
                failedDigest: {type: string, description: The digest of files whose render failed.}
                observedRenderRequest: {type: string}
                observedGeneration: {type: integer}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ['True', 'False', Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer}
                      lastTransitionTime: {type: string, format: date-time}
