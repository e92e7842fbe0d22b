<?php
// The tour for PHP's drivers. The argument is pdo, pdo-native or mysqli.

const CHOSEN = "SELECT name FROM customers WHERE id > ? AND name <> ? AND ? IS NULL LIMIT 5";
const TYPED = "SELECT id, total, weight, placed_at, due, note, HEX(label) FROM orders
               WHERE weight < ? ORDER BY id";

function connect_pdo(bool $emulate): PDO
{
    $options = [PDO::ATTR_EMULATE_PREPARES => $emulate];
    if (getenv("DB_CA")) {
        $options[PDO::MYSQL_ATTR_SSL_CA] = getenv("DB_CA");
    }
    $address = "host=127.0.0.1;port=" . getenv("DB_PORT") . ";dbname=" . getenv("DB_NAME");
    return new PDO("mysql:$address;charset=utf8mb4", getenv("DB_USER"), getenv("DB_PASSWORD"),
                   $options);
}

function connect_mysqli(): mysqli
{
    $connection = mysqli_init();
    if (getenv("DB_CA")) {
        $connection->ssl_set(null, null, getenv("DB_CA"), null, null);
    }
    $connection->real_connect("127.0.0.1", getenv("DB_USER"), getenv("DB_PASSWORD"),
                              getenv("DB_NAME"), (int)getenv("DB_PORT"));
    $connection->set_charset("utf8mb4");
    return $connection;
}

function error_number(callable $action): int
{
    try {
        $action();
    } catch (PDOException $error) {
        return $error->errorInfo[1];
    } catch (mysqli_sql_exception $error) {
        return $error->getCode();
    }
    return 0;
}

// PDO cannot cancel, so this is mysqli's in every variant.
function is_cancelled(): bool
{
    [$slow, $other] = [connect_mysqli(), connect_mysqli()];
    $slow->query(getenv("SLOW_SQL"), MYSQLI_ASYNC);
    do {
        $other->query("KILL QUERY $slow->thread_id");
        $ready = $failed = $rejected = [$slow];
    } while (mysqli::poll($ready, $failed, $rejected, 0, 100000) == 0);
    return error_number(fn() => $slow->reap_async_query()) == 1317;
}

function tour(callable $run): array
{
    return [
        "names" => array_column($run("SELECT name FROM customers ORDER BY id"), 0),
        "chosen" => array_column($run(CHOSEN, [1, "o'brien", null]), 0),
        "typed" => $run(TYPED, [0.3]),
        "tables" => array_column($run("SHOW TABLES"), 0),
        "columns" => array_column($run("DESCRIBE customers"), 0),
        "refusals" => array_map(fn($sql) => error_number(fn() => $run($sql)),
                                explode("\n", getenv("REFUSED_SQL"))),
        "cancelled" => is_cancelled(),
        "tls" => $run("SHOW STATUS LIKE 'Ssl_version'")[0][1],
        "afterwards" => (string)$run("SELECT COUNT(*) FROM orders")[0][0],
    ];
}

function pdo_tour(bool $emulate): array
{
    $connection = connect_pdo($emulate);
    $connection->beginTransaction();
    $report = tour(function (string $sql, array $values = []) use ($connection) {
        $statement = $connection->prepare($sql);
        $statement->execute($values);
        return $statement->fetchAll(PDO::FETCH_NUM);
    });
    $report["in_transaction"] = [$connection->inTransaction()];
    $connection->rollBack();
    $report["in_transaction"][] = $connection->inTransaction();
    $report["has_uptime"] = str_contains($connection->getAttribute(PDO::ATTR_SERVER_INFO), "Uptime");
    return $report;
}

function through_cursor(mysqli $connection): array
{
    $statement = $connection->prepare("SELECT id FROM orders WHERE note = ? OR id < 3 ORDER BY id");
    $statement->attr_set(MYSQLI_STMT_ATTR_CURSOR_TYPE, MYSQLI_CURSOR_TYPE_READ_ONLY);
    $statement->bind_param("b", $unused);
    $statement->send_long_data(0, "note");
    $statement->send_long_data(0, " 7");
    $statement->execute();
    $statement->bind_result($id);
    for ($ids = []; $statement->fetch(); $ids[] = $id);
    return $ids;
}

function mysqli_tour(): array
{
    $connection = connect_mysqli();
    $connection->change_user(getenv("DB_USER"), getenv("DB_PASSWORD"), getenv("DB_NAME"));
    return tour(function (string $sql, array $values = []) use ($connection) {
        $result = $values ? $connection->execute_query($sql, $values) : $connection->query($sql);
        return $result === true ? [] : $result->fetch_all();
    }) + ["cursor" => through_cursor($connection)];
}

echo json_encode($argv[1] == "mysqli" ? mysqli_tour() : pdo_tour($argv[1] == "pdo"),
                 JSON_THROW_ON_ERROR);
