-- Sends the lines of a file in turn, each with a new random number in place of every `$n`.
sysbench.cmdline.options = {
    file = {"the statements, one a line", ""},
    table_size = {"the highest number", 1000},
}

local connection
local statements = {}
local sent = 0

function thread_init()
    connection = sysbench.sql.driver():connect()
    for line in io.lines(sysbench.opt.file) do
        table.insert(statements, line)
    end
end

local function number()
    return sysbench.rand.uniform(1, sysbench.opt.table_size)
end

function event()
    sent = sent + 1
    local sql = statements[sent % #statements + 1]:gsub("%$n", number)
    -- sysbench would repeat an event for as long as it ends in an error that is to be ignored.
    pcall(connection.query, connection, sql)
end
