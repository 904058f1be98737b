load_from:
  - python_module:
      module_name: cenote_pipeline.definitions
      location_name: cenote_pipeline.definitions
