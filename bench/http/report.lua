-- For wrk: its last line gives the microseconds for a request, their 99th percentile of latency, and
-- the number of errors.
function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do errors = errors + count end
  print(summary.duration / summary.requests, latency:percentile(99), errors)
end
