//! The expected schemas are a real server's, without their descriptions.

use shakedown_objects::yaml;

use super::*;
use crate::Config;
use crate::testing::Fixture;

const WIDGETS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [size, maybe]
            properties:
              size: {type: integer, default: 1, example: 3}
              maybe: {type: string, nullable: true}
              port: {x-kubernetes-int-or-string: true}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
";

async fn get(server: &Fixture, path: &str) -> Value {
    server.send("GET", path, "").await.1
}

fn parsed(text: &str) -> Value {
    yaml::parse(text).unwrap()
}

#[tokio::test]
async fn a_built_in_group_is_published_with_all_that_it_refers_to() {
    let descriptions =
        || parsed("io.k8s.api.apps.v1.Deployment: {properties: {spec: {description: Wanted.}}}");
    let server = Fixture::start_with(Config { descriptions: Some(descriptions), ..Config::default() }).await;
    let index = get(&server, "/openapi/v3").await;
    let document = get(&server, index["paths"]["apis/apps/v1"]["serverRelativeURL"].text()).await;

    let schemas = document.at("components.schemas");
    let spec = "{allOf: [$ref: '#/components/schemas/io.k8s.api.apps.v1.DeploymentSpec'], default: {}, description: Wanted.}";
    assert_eq!(schemas["io.k8s.api.apps.v1.Deployment"]["properties"]["spec"], parsed(spec));
    for reference in document.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(schemas[name].is_set(), "{name} is not defined");
    }

    let patch = &document["paths"]["/apis/apps/v1/namespaces/{namespace}/deployments/{name}"]["patch"];
    assert_eq!(patch["operationId"], "patchAppsV1NamespacedDeployment");
    assert!(patch["parameters"].items().iter().any(|parameter| parameter["name"] == "fieldValidation"));
    assert!(patch.at("requestBody.content")["application/strategic-merge-patch+json"].is_set());
}

#[tokio::test]
async fn a_custom_kind_is_published_for_as_long_as_it_is_defined() {
    const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    const GROUP: &str = "/openapi/v3/apis/example.com/v1";
    let spec = |definitions: &Value| definitions["com.example.v1.Widget"]["properties"]["spec"].clone();
    let server = Fixture::start().await;
    server.exchange(Request::post(DEFINITIONS).header("content-type", "application/yaml"), WIDGETS).await;

    let in_v3 = "{type: object, required: [size, maybe], properties: {
        size: {type: integer, default: 1},
        maybe: {type: string, nullable: true},
        port: {x-kubernetes-int-or-string: true, anyOf: [type: integer, type: string]},
        free: {type: object, x-kubernetes-preserve-unknown-fields: true}}}";
    assert_eq!(spec(get(&server, GROUP).await.at("components.schemas")), parsed(in_v3));
    let in_v2 = "{type: object, required: [size], properties: {
        size: {type: integer},
        maybe: {},
        port: {x-kubernetes-int-or-string: true},
        free: {x-kubernetes-preserve-unknown-fields: true}}}";
    assert_eq!(spec(&get(&server, "/openapi/v2").await["definitions"]), parsed(in_v2));

    server.exchange(Request::delete(format!("{DEFINITIONS}/widgets.example.com")), "").await;
    assert_eq!(server.exchange(Request::get(GROUP), "").await.status(), 404);
    assert!(spec(&get(&server, "/openapi/v2").await["definitions"]).is_null());
}

#[tokio::test]
async fn only_version_2_has_a_protobuf_form() {
    let server = Fixture::start().await;
    let response = server.exchange(Request::get("/openapi/v2").header("accept", OLD_PROTOBUF), "").await;
    assert_eq!(response.headers()["content-type"], PROTOBUF);
    assert!(response.body().starts_with(b"\x0a\x032.0\x12\x12\x0a\x0aKubernetes\x12\x041.37\x42"));

    let request = Request::get("/openapi/v3/api/v1").header("accept", OLD_PROTOBUF);
    assert_eq!(server.exchange(request, "").await.status(), 406);
}
