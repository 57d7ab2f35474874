<!-- The users of compose.yaml's ClickHouse. Their passwords come from its environment. -->
<clickhouse>
  <profiles>
    <!-- Unlike 1, this lets a BI tool send settings with its queries. -->
    <bi><readonly>2</readonly></bi>
  </profiles>
  <users>
    <default remove="remove"/>
    <romi>
      <password from_env="ROMI_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT CREATE DATABASE, SELECT, INSERT, ALTER, CREATE TABLE, DROP TABLE, TRUNCATE ON romi.*</query>
        <query>GRANT CREATE VIEW, DROP VIEW ON romi.*</query>
        <query>GRANT SELECT ON system.clusters</query>
        <query>GRANT SELECT ON system.parts</query>
        <query>GRANT SELECT ON system.disks</query>
      </grants>
    </romi>
    <bi>
      <password from_env="BI_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>bi</profile>
      <grants>
        <query>GRANT SELECT ON romi.*</query>
      </grants>
    </bi>
  </users>
</clickhouse>
