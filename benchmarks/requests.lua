-- For wrk: sends the requests of a file in turn. A line is a path, or a path, a tab and a JSON body.
local requests, at = {}, 0

function init(args)
  for line in io.lines(args[1]) do
    local path, body = line:match("([^\t]+)\t?(.*)")
    requests[#requests + 1] = body == "" and wrk.format("GET", path)
      or wrk.format("POST", path, { ["Content-Type"] = "application/json" }, body)
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end

function done(summary, latency)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  print(summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3, failed)
end
