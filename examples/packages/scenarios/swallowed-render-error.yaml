# No step injects a failure: failing each request in turn is one of the hunter's own faults.
version: 1
name: a render outlasts an error
build: [cargo, build, --quiet, --release, --package, packages, --target-dir, ../../../target]
setup:
  - ../crds/
  - ../rbac.yaml
  - ../webhook.yaml
controllers:
  - name: packages
    command: [../../../target/release/packages, --webhook, "127.0.0.1:${PORT_WEBHOOK}", --cert-dir, "${CERT_DIR}"]
    serviceAccount: packages-system/packages
    serves: [{service: packages-system/packages, port: "${PORT_WEBHOOK}"}]
steps:
  - apply:
      apiVersion: packages.example.com/v1alpha2
      kind: PackageRevision
      metadata: {name: shop.bucket.first}
      spec: {repository: shop, packageName: bucket, workspaceName: first, source: {init: {}}}
  - wait: condition(get('PackageRevision', 'shop.bucket.first'), 'Ready') == 'True'
  - patch: PackageRevisionResources/shop.bucket.first   # push
    merge:
      spec:
        resources:
          Kptfile: |
            apiVersion: kpt.dev/v1
            kind: Kptfile
            metadata: {name: bucket}
            pipeline:
              mutators: [{image: apply-setters, configMap: {region: europe}}]
          bucket.yaml: |
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: bucket}
            data:
              region: placeholder # kpt-set: ${region}
always:
  - name: only rendered files leave Draft
    each: PackageRevision
    rule: >-
      !has(self.status) || self.status.lifecycle == 'Draft' ||
      condition(self, 'Rendered') == 'True' &&
      get('PackageRevisionResources', self.metadata.name).spec.resources['bucket.yaml'].contains('europe')
  - name: ready means rendered
    each: PackageRevision
    rule: condition(self, 'Ready') != 'True' || condition(self, 'Rendered') == 'True'
  - name: published files never change
    each: PackageRevisionResources
    rule: >-
      self.spec.resources == oldSelf.spec.resources ||
      get('PackageRevision', self.metadata.name).?status.?revision.orValue(0) == 0
  - name: published revisions have distinct numbers above 0
    each: PackageRevision
    rule: >-
      !(self.?status.?lifecycle.orValue('') in ['Published', 'DeletionProposed']) ||
      self.status.revision > 0 && objects('PackageRevision').exists_one(other,
        other.spec.repository == self.spec.repository && other.spec.packageName == self.spec.packageName &&
        other.?status.?revision.orValue(0) == self.status.revision)
eventually:
  - name: every due render ends
    each: PackageRevision
    rule: >-
      condition(self, 'Rendered') == 'False' ||
      condition(self, 'Rendered') == 'True' &&
      get('PackageRevisionResources', self.metadata.name).spec.resources['bucket.yaml'].contains('europe')
