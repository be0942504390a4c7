-- For wrk: a mix of the HTTPS example's requests, of which 1 in 100 closes its connection. Exits with
-- 7 after as many answers as the argument says, and with 1 at any status but 200.
local sent, left = 0, 0

function init(arguments) left = tonumber(arguments[1]) end

function request()
  sent = sent + 1
  if sent % 100 == 0 then return wrk.format("GET", "/", {Connection = "close"}) end
  if sent % 10 == 1 then return wrk.format("PUT", "/values/load", {}, string.rep("x", sent % 3000)) end
  return wrk.format("GET", sent % 10 == 2 and "/values/load" or "/")
end

function response(status)
  left = left - 1
  if status ~= 200 then os.exit(1) end
  if left == 0 then os.exit(7) end
end
