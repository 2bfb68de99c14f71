- match: {run: shell}
  logs: |
    first
    second
  exec: {stdout: "hello\n"}
- match: {run: broken}
  exec: {stdout: "out\n", stderr: "err\n", status: 1}
- match: {app.kubernetes.io/version: bad}
  outcome: unready
