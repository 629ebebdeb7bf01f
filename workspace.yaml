load_from:
  - python_module: polytopic.pipelines.definitions
