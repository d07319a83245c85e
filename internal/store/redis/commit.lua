#!lua
-- Applies one commit, whole or not at all. The first line has Redis refuse the script before it starts when it is out
-- of memory, cannot persist or is a replica, so that no write can fail halfway.
--
-- KEYS[1]  this commit's result, kept for a minute in case the client sends it again
-- KEYS[2]  the id of the last commit that watchers were told of
-- KEYS[3]  the set of exports under way, each the name of a hash that keeps what has changed since it began
-- KEYS[4]  the feed's last position
-- KEYS[5…] one key for each step
-- ARGV[1]  the commit's id, 8 bytes
-- ARGV[2]  the watchers' channel
-- ARGV[3]  the notice for them, or '' for none
-- ARGV[4]  how many entries the feed keeps
-- ARGV[5…] an action and an operand for each step:
--            check VERSION (8 bytes, or '' for no record)
--            acquire, renew, fence, release, drop 'MILLISECONDS TOKEN'
--            put VALUE, delete '', remove MEMBER, add MEMBER, feed VALUE
-- Returns 0 if the commit was applied, or the number, from 1, of the step that refused it.
local call, id = redis.call, ARGV[1]

local earlier = call('GET', KEYS[1])
if earlier then return tonumber(earlier) end

local function refusal()
  local holders = {}
  for i = 5, #KEYS do
    local key, action, operand = KEYS[i], ARGV[2 * i - 5], ARGV[2 * i - 4]
    if action == 'check' then
      if call('GETRANGE', key, '0', '7') ~= operand then return i - 4 end
    elseif action == 'put' or action == 'delete' or action == 'remove' or action == 'add' or action == 'feed' then
      break
    else
      local token, holder = operand:match(' (.*)'), holders[key]
      if holder == nil then holder = call('GET', key) end
      if action == 'acquire' then
        if holder then return i - 4 end
        holder = token
      elseif holder ~= token then
        if action ~= 'drop' then return i - 4 end
      elseif action == 'release' or action == 'drop' then
        holder = false
      end
      holders[key] = holder
    end
  end
  return 0
end

local result = refusal()
call('SET', KEYS[1], result, 'EX', '60')
if result ~= 0 then return result end

local exports = {}
for _, export in ipairs(call('SMEMBERS', KEYS[3])) do
  if call('EXISTS', export) == 1 then exports[#exports + 1] = export else call('SREM', KEYS[3], export) end
end

-- Keeps a record, or an index's member, as it was when each export began: '' if it was not there.
local function preserve(key, member)
  for _, export in ipairs(exports) do
    if member then
      call('HSETNX', export, key .. '\0' .. member, call('ZSCORE', key, member) or '')
    else
      call('HSETNX', export, key, call('GET', key) or '')
    end
  end
end

for i = 5, #KEYS do
  local key, action, operand = KEYS[i], ARGV[2 * i - 5], ARGV[2 * i - 4]
  if action == 'put' then
    preserve(key)
    call('SET', key, id .. operand)
  elseif action == 'delete' then
    preserve(key)
    call('DEL', key)
  elseif action == 'remove' then
    preserve(key, operand)
    call('ZREM', key, operand)
  elseif action == 'add' then
    preserve(key, operand)
    call('ZADD', key, '0', operand)
  elseif action == 'feed' then
    call('INCR', KEYS[4])
    if call('RPUSH', key, operand) > tonumber(ARGV[4]) then call('LPOP', key) end
  elseif action ~= 'check' and action ~= 'fence' then
    local ttl, token = operand:match('(%d+) (.*)')
    if action == 'acquire' then
      call('SET', key, token, 'NX', 'PX', ttl)
    elseif action == 'renew' then
      call('PEXPIRE', key, ttl)
    elseif call('GET', key) == token then
      call('DEL', key)
    end
  end
end

if ARGV[3] ~= '' then
  local previous = call('SET', KEYS[2], id, 'GET') or '00000000'
  call('PUBLISH', ARGV[2], previous .. id .. ARGV[3])
end
return 0
