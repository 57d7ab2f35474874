# ${NAME} is taken from the environment, or from .env beside this file.
warehouse: { url: "file:./warehouse" }
# For a server:
# warehouse: { url: "https://clickhouse.example:8443", username: romi, password: "${CLICKHOUSE_PASSWORD}" }

defaults:
  yandex-direct: { access_token: "${YANDEX_TOKEN}" }
  yandex-metrica-logs: { access_token: "${YANDEX_TOKEN}" }
  yandex-webmaster: { access_token: "${YANDEX_TOKEN}" }

# notify: { webhook: "${HOOK_URL}" } # or Telegram, or mail: tells you when loading stops

# A first run loads the newest days. For history, give a connection a start_date.
connections:
  - source: yandex-direct
    connection_id: 276
    login: acme
    client: Acme
    vat: { mode: none } # "add" stores cost with VAT
  - source: yandex-metrica-logs
    connection_id: 277
    counter_id: 44147844
    client: Acme
  - source: yandex-webmaster
    connection_id: 278
    host: example.ru
    client: Acme
