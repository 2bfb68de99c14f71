package clients;

import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;

final class Pods {
  private Pods() {}

  /** `pods.yaml` says what these pods answer. */
  static void execAndLogs(KubernetesClient client) throws Exception {
    exec(client, "shell", "hello\n", "", 0);
    exec(client, "broken", "out\n", "err\n", 1);
    Expect.equal(client.pods().withName("shell").tailingLines(1).getLog(), "second\n");
  }

  private static void exec(
      KubernetesClient client, String pod, String stdout, String stderr, int status)
      throws Exception {
    var output = new ByteArrayOutputStream();
    var errors = new ByteArrayOutputStream();
    try (var exec =
        client.pods().withName(pod).writingOutput(output).writingError(errors).exec("ls")) {
      Expect.equal(exec.exitCode().get(Expect.PATIENCE_SECONDS, TimeUnit.SECONDS), status);
    }
    Expect.equal(output.toString(StandardCharsets.UTF_8), stdout);
    Expect.equal(errors.toString(StandardCharsets.UTF_8), stderr);
  }
}
