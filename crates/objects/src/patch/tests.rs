use super::*;
use crate::{Schema, json::parse};

fn value(text: &str) -> Value {
    parse(text.replace('\'', "\"").as_bytes()).unwrap()
}

fn patched(target: &str, operations: &str) -> Result<Value, u16> {
    json(&value(target), &value(operations)).map_err(|error| error.code)
}

#[test]
fn a_merge_patch_deletes_by_null_at_any_depth() {
    let patch = value("{'a':null,'b':{'c':null,'e':1},'f':[{'g':null},null]}");
    let result = merge(&value("{'a':1,'b':{'c':1,'d':1}}"), &patch);
    assert_eq!(result, Ok(value("{'b':{'d':1,'e':1},'f':[{},null]}")));
}

#[test]
fn a_json_patch_is_lenient_where_the_real_server_is() {
    let operations = "[{'op':'test','path':'/x','value':null},{'op':'replace','path':'/a~1b','value':1},
        {'op':'add','path':'/l/-1','value':3},{'op':'remove','path':'/l/-3'}]";
    assert_eq!(patched("{'l':[1,2]}", operations), Ok(value("{'a/b':1,'l':[2,3]}")));
    assert_eq!(patched("{'l':[1,2]}", "[{'op':'add','path':'/l/3','value':0}]"), Err(422));
    assert_eq!(patched("{}", "[{'op':'test','path':'/x/y','value':null}]"), Err(422));
}

#[test]
fn a_json_patch_is_bounded_in_length_growth_and_depth() {
    let repeated = |operation: &str, count| format!("[{}]", vec![operation; count].join(","));
    let test = "{'op':'test','path':'/a','value':null}";
    assert!(patched("{}", &repeated(test, 10_000)).is_ok());
    assert_eq!(patched("{}", &repeated(test, 10_001)), Err(413));

    let double = "{'op':'copy','from':'/a','path':'/a/-'}";
    let large = format!("{{'a':['{}']}}", "x".repeat(1 << 20));
    assert!(patched(&large, &repeated(double, 1)).is_ok());
    assert_eq!(patched(&large, &repeated(double, 3)), Err(422));

    let sink = "{'op':'add','path':'/b','value':{}},{'op':'move','from':'/a','path':'/b/a'},
        {'op':'move','from':'/b','path':'/a'}";
    assert!(parse(patched("{'a':1}", &repeated(sink, 126)).unwrap().to_string().as_bytes()).is_ok());
    assert_eq!(patched("{'a':1}", &repeated(sink, 127)), Err(422));
}

#[test]
fn a_strategic_patch_puts_new_items_first_unless_told_an_order() {
    let schema = Schema::from_openapi(&value(
        "{'properties':{'l':{'x-kubernetes-patch-strategy':'merge','x-kubernetes-patch-merge-key':'k'}}}",
    ));
    let keys = |patch: &str| {
        let result =
            strategic(&value("{'l':[{'k':'a'},{'k':'b'},{'k':'c'}]}"), &value(patch), &schema).unwrap();
        result["l"].items().iter().map(|item| item["k"].text()).collect::<String>()
    };
    assert_eq!(keys("{'l':[{'k':'d'}]}"), "dabc");
    assert_eq!(keys("{'l':[{'k':'b'},{'k':'d'}]}"), "abdc");
    assert_eq!(keys("{'l':[{'k':'b','$patch':'delete'}]}"), "ac");
    assert_eq!(keys("{'l':[{'k':'d'}],'$setElementOrder/l':[{'k':'c'},{'k':'d'},{'k':'a'}]}"), "bcda");
}
