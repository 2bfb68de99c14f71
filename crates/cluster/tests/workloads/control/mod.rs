//! The controllers that look after every workload, and Jobs. With the clock paused, time passes only when the
//! cluster has nothing left to do.

mod collection;
mod idle;
mod jobs;
mod services;
mod time;

use std::time::Duration;

const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const SERVICES: &str = "/api/v1/namespaces/default/services";

const WIDGET_DEFINITION: &str = "
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {plural: widgets, kind: Widget}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]";

fn job(name: &str, spec: &str) -> String {
    let template = "{spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}";
    format!("{{metadata: {{name: {name}}}, spec: {{template: {template}, {spec}}}}}")
}

async fn settle() {
    tokio::time::sleep(Duration::from_secs(60)).await;
}
