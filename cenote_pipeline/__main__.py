from cenote_pipeline.cli import main

main()
