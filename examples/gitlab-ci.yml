# Copy into .gitlab-ci.yml. Set the CI variable PAIRCODER_SOURCE to the git URL of your copy of paircoder-rtl.
rtl-gate:
  image: python:3.12
  # With no rules, a job is left out of merge request pipelines, and never has a base to compare with.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never # the merge request's pipeline checks this push
    - when: on_success
  variables:
    GIT_SUBMODULE_STRATEGY: recursive
    GIT_DEPTH: 0 # a merge request is compared with its base
    PAIRCODER_CACHE: $CI_PROJECT_DIR/.paircoder
  cache:
    key: paircoder-rtl
    paths: [.paircoder]
    when: always
  script:
    - pip install "paircoder-rtl[fusesoc] @ git+${PAIRCODER_SOURCE:?set it to the git URL of paircoder-rtl}"
    - >-
      paircoder-rtl gate ${CI_MERGE_REQUEST_DIFF_BASE_SHA:+--base $CI_MERGE_REQUEST_DIFF_BASE_SHA}
      --junit gate/junit.xml --html gate/report.html --artifacts gate/waveforms
  artifacts:
    when: always
    paths: [gate]
    reports:
      junit: gate/junit.xml
