.PHONY: fleet-test

fleet-test: .venv/installed-dev .venv/installed-fleet  ## Two workers on Redis and PostgreSQL, one of them killed
	$(BIN)/pytest tests/fleet/check_fleet.py
