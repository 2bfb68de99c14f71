use hosted::Context;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let flaw = std::env::var_os("FLAW").filter(|name| !name.is_empty());
    let flaw = flaw.map(|name| name.to_string_lossy().parse()).transpose()?;
    hosted::run(Context { client: kube::Client::try_default().await?, flaw }).await;
    Ok(())
}
