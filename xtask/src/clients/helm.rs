//! A release's life with helm.

use anyhow::Result;

use super::{Shell, input};

pub fn copy_chart(shell: &Shell) -> Result<()> {
    for file in ["chart/Chart.yaml", "chart/values.yaml", "chart/templates/shop.yaml"] {
        shell.write(file, &std::fs::read_to_string(input(file))?)?;
    }
    Ok(())
}

pub fn release(shell: &Shell, server_side: bool) -> Result<()> {
    copy_chart(shell)?;
    let helm = |line: &str| shell.run(&format!("helm {line} --server-side={server_side}"));
    let image = || shell.run("kubectl get deployment shop -o jsonpath={..image}");
    let address = || shell.run("kubectl get service shop -o jsonpath={.spec.clusterIP}");

    helm("install shop ./chart")?.has("STATUS: deployed REVISION: 1")?;
    image()?.is("shop:1")?;
    let first_address = address()?.has("10.0.0.")?.text.clone();

    helm("upgrade shop ./chart --set image=shop:2,banner=sale")?.has("STATUS: deployed REVISION: 2")?;
    image()?.is("shop:2")?;
    shell.run("kubectl get cm shop-banner -o jsonpath={.data.text}")?.is("sale")?;

    helm("rollback shop 1")?.has("Rollback was a success")?;
    image()?.is("shop:1")?;
    address()?.is(&first_address)?;
    shell.fail("kubectl get cm shop-banner")?.has("NotFound")?;
    shell.run("helm history shop")?.has("deployed shop-1.0.0 Rollback to 1")?;

    shell.run("helm uninstall shop")?.has(r#"release "shop" uninstalled"#)?;
    shell.run("kubectl get deployments,services,secrets -o name")?.is("")?;
    Ok(())
}
