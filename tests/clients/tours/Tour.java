import java.sql.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Collectors;

/** The tour for MariaDB Connector/J. The argument says where statements are prepared. */
public class Tour {
    static final String SCHEMA = System.getenv("DB_NAME");

    static Connection connect(boolean serverSide) throws SQLException {
        String ca = System.getenv("DB_CA");
        String url = "jdbc:mariadb://localhost:" + System.getenv("DB_PORT") + "/" + SCHEMA
                + "?allowPublicKeyRetrieval=true&useServerPrepStmts=" + serverSide
                + (ca.isEmpty() ? "" : "&useSsl=true&serverSslCert=" + ca);
        return DriverManager.getConnection(url, System.getenv("DB_USER"),
                System.getenv("DB_PASSWORD"));
    }

    static List<String> column(ResultSet result, int index) throws SQLException {
        List<String> values = new ArrayList<>();
        while (result.next())
            values.add(result.getString(index));
        return values;
    }

    static List<String> rows(ResultSet result) throws SQLException {
        ResultSetMetaData layout = result.getMetaData();
        List<String> rows = new ArrayList<>();
        while (result.next()) {
            StringJoiner row = new StringJoiner(" ");
            for (int i = 1; i <= layout.getColumnCount(); i++)
                row.add(layout.getColumnLabel(i) + "=" + result.getString(i));
            rows.add(row.toString());
        }
        return rows;
    }

    static ResultSet query(Connection connection, String sql, Object... values)
            throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int i = 0; i < values.length; i++)
            statement.setObject(i + 1, values[i]);
        return statement.executeQuery();
    }

    static int errorNumber(Statement statement, String sql) {
        try {
            statement.execute(sql);
            return 0;
        } catch (SQLException error) {
            return error.getErrorCode();
        }
    }

    /** Cancels until one of the attempts meets the slow query. */
    static boolean isCancelled(Statement statement) throws Exception {
        Future<Integer> slow = CompletableFuture.supplyAsync(
                () -> errorNumber(statement, System.getenv("SLOW_SQL")));
        while (true) {
            try {
                return slow.get(100, TimeUnit.MILLISECONDS) == 1317;
            } catch (TimeoutException stillRunning) {
                statement.cancel();
            }
        }
    }

    static void reflect(DatabaseMetaData metadata, Map<String, Object> report) throws SQLException {
        report.put("product", metadata.getDatabaseProductName() + metadata.getDatabaseMajorVersion());
        report.put("has_catalog", column(metadata.getCatalogs(), 1).contains(SCHEMA));
        report.put("tables", column(metadata.getTables(SCHEMA, null, "%", null), 3));
        report.put("columns", column(metadata.getColumns(SCHEMA, null, "customers", "%"), 4));
        report.put("table_rows", rows(metadata.getTables(SCHEMA, null, "%", null)));
        report.put("column_rows", rows(metadata.getColumns(SCHEMA, null, "%", "%")));
        report.put("primary_key", rows(metadata.getPrimaryKeys(SCHEMA, null, "orders")));
        report.put("imported", rows(metadata.getImportedKeys(SCHEMA, null, "orders")));
        report.put("exported", rows(metadata.getExportedKeys(SCHEMA, null, "customers")));
        report.put("indexes", column(metadata.getIndexInfo(SCHEMA, null, "orders", false, true), 9));
        report.put("procedures", rows(metadata.getProcedures(SCHEMA, null, "%")));
    }

    static String json(Object value) {
        if (value instanceof Map<?, ?> map)
            return map.entrySet().stream().map(e -> json(e.getKey()) + ":" + json(e.getValue()))
                    .collect(Collectors.joining(",", "{", "}"));
        if (value instanceof List<?> list)
            return list.stream().map(Tour::json).collect(Collectors.joining(",", "[", "]"));
        if (value instanceof String text)
            return text.chars().mapToObj(c -> c < 32 || c == '"' || c == '\\'
                    ? String.format("\\u%04x", c) : String.valueOf((char) c))
                    .collect(Collectors.joining("", "\"", "\""));
        return String.valueOf(value);
    }

    public static void main(String[] arguments) throws Exception {
        Connection connection = connect(arguments[0].equals("server-side"));
        Statement statement = connection.createStatement();
        Map<String, Object> report = new HashMap<>();

        report.put("names", column(query(connection, "SELECT name FROM customers ORDER BY id"), 1));
        report.put("chosen", column(query(connection,
                "SELECT name FROM customers WHERE id > ? AND name <> ? AND ? IS NULL LIMIT ?",
                1, "o'brien", null, 5), 1));
        report.put("typed", rows(query(connection,
                "SELECT * FROM orders WHERE label = ? AND placed_at < ? ORDER BY id",
                new byte[] { 0, -1, 39 }, Timestamp.valueOf("2024-01-01 03:00:00"))));
        report.put("described", connection.prepareStatement("SELECT total FROM orders WHERE id = ?")
                .getMetaData().getColumnTypeName(1));
        reflect(connection.getMetaData(), report);
        report.put("refusals", System.getenv("REFUSED_SQL").lines()
                .map(sql -> errorNumber(statement, sql)).toList());
        report.put("cancelled", isCancelled(statement));
        report.put("tls", column(query(connection, "SHOW STATUS LIKE 'Ssl_version'"), 2).get(0));

        connection.setAutoCommit(false);
        connection.setReadOnly(true);
        statement.setMaxRows(3);
        statement.setQueryTimeout(60);
        report.put("limited", column(statement.executeQuery("SELECT id FROM orders ORDER BY 1"), 1));
        connection.rollback();
        report.put("valid", connection.isValid(60));
        report.put("afterwards", column(query(connection, "SELECT COUNT(*) FROM orders"), 1).get(0));
        connection.close();
        // A driver that reads the scramble as text fails on some of them.
        for (int i = 0; i < 200 && System.getenv("DB_CA").isEmpty(); i++)
            connect(false).close();
        System.out.println(json(report));
    }
}
