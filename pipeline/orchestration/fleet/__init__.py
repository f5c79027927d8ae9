"""Reruns on pools of workers, through Dagster's Celery executor. It needs the extra `fleet`."""
