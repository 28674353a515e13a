# Copy into .gitlab-ci.yml. Set the CI variable PAIRCODER_SOURCE to the git URL of your copy of paircoder-rtl.
rtl-gate:
  image: python:3.12
  variables:
    GIT_DEPTH: 0 # a merge request is compared with its base
    PAIRCODER_CACHE: $CI_PROJECT_DIR/.paircoder
  cache:
    key: paircoder-rtl
    paths: [.paircoder]
    when: always
  script:
    - pip install "paircoder-rtl[fusesoc] @ git+$PAIRCODER_SOURCE"
    - >-
      paircoder-rtl gate ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--base $CI_MERGE_REQUEST_DIFF_BASE_SHA}
      --junit gate/junit.xml --html gate/report.html --artifacts gate/waveforms
  artifacts:
    when: always
    paths: [gate]
    reports:
      junit: gate/junit.xml
