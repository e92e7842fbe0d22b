"""Sets up replication, the demo's shop and the gateway's account. It can be run again.

CLUSTER holds the URLs of the primary and then its replicas, and SHOP_PASSWORD the password.
"""
import os

from harness import ROOT, Database, catch_up
from harness.server import follow, servers_from_environment

primary, *replicas = servers_from_environment("CLUSTER")
for replica in replicas:
    if not replica.run("SHOW SLAVE STATUS"):
        follow(replica, primary)
if not primary.run("SHOW DATABASES LIKE 'shop'"):
    Database(primary, (ROOT / "config/shop.sql").read_text("utf-8"), "shop")
primary.run("CREATE OR REPLACE USER reader IDENTIFIED BY %s;"
            " GRANT SELECT, SHOW VIEW ON shop.* TO reader;"
            " GRANT REPLICA MONITOR ON *.* TO reader", [os.environ["SHOP_PASSWORD"]])
catch_up(primary, replicas)
