# Workers are sent this section as it stands, so it names a variable and holds no password.
storage:
  postgres:
    postgres_url:
      env: KERNELHOUSE_FLEET_POSTGRES_URL
