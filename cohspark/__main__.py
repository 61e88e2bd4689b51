from cohspark.cli.main import main

main()
