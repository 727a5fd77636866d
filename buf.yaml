version: v2
modules:
  - path: proto
lint:
  use: [STANDARD]
  ignore_only:
    # The Open Inference Protocol fixes its own package and service names.
    PACKAGE_VERSION_SUFFIX: [proto/inference]
breaking:
  use: [FILE]
