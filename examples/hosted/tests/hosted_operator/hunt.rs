use example_testing::Example;

const HOSTED: Example = Example { folder: env!("CARGO_MANIFEST_DIR"), program: env!("CARGO_BIN_EXE_hosted") };

#[tokio::test]
async fn unlocked_status_is_found() {
    let finding = HOSTED.assert_finds("unlocked-status", &["early-step"], "lost-update").await;
    assert_eq!(finding.plan.name(), "early step", "{finding:#?}");
}

#[tokio::test]
async fn the_correct_operator_is_clean() {
    HOSTED.assert_clean("unlocked-status", 80, &["hold", "early step", "lag", "crash", "error"]).await;
}
