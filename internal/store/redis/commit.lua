#!lua
-- Applies commits in order, each whole or not at all. The first line has Redis refuse the script before it starts when
-- it is out of memory, cannot persist or is a replica, so that no write can fail halfway.
--
-- KEYS[1]  this run's result, kept in case the client sends it again         ARGV[1]  seconds to keep it
-- KEYS[2]  the set of exports under way, each the name of a hash             ARGV[2]  this run's id
-- KEYS[3]  the id of the last run that watchers were told of                 ARGV[3]  the watchers' channel
-- KEYS[4]  the feed's last position                                          ARGV[4]  how a notice to them begins
-- KEYS[5]  the feed                                                          ARGV[5]  how many entries the feed keeps
-- KEYS[6]  absent, so that a Cluster refuses the script while it moves keys  ARGV[6]  six numbers for each commit: after
--                                                                                     how many steps each kind ends
--
-- Then come the steps of each commit, a key and the operand of the same number, in this order:
--   checks   a record   the version that it must have, or '' for none
--   locks    a lock     an action and milliseconds, each ending in NUL, then a token
--   writes   a record   its version and value, or '' to delete it
--   removes  an index   a member
--   adds     an index   a member
--   feeds    the feed   a value
-- ARGV ends with a string for each commit: what watchers are to hear of it, or '' for nothing.
--
-- Returns a number for each commit: 0 if it was applied, or that of the step, from 1, that refused it. Every number
-- here takes 4 bytes, big-endian.
local call, KEYS, ARGV = redis.call, KEYS, ARGV
local answered = call('GET', KEYS[1])
if answered then return answered end

-- What the commits write waits here, so that they share a few commands. Only locks are written at once.
local versions, records, indexes, feed = {}, {}, {}, {}
local notice = {'', ARGV[2], ARGV[4]} -- its first two parts are the links of the chain

-- Tests the steps after at. Returns the number of the one that refuses, or else moves the locks and returns 0.
local function admit(at, checks, locks)
  for step = 1, checks do
    local key = KEYS[at + step]
    versions[key] = records[key] and records[key]:sub(1, 8) or versions[key] or call('GETRANGE', key, '0', '7')
    if versions[key] ~= ARGV[at + step] then return step end
  end
  if locks == checks then return 0 end
  local holders, moves = {}, {}
  for step = checks + 1, locks do
    local key, action, ttl, rest = KEYS[at + step], struct.unpack('ss', ARGV[at + step])
    local token = ARGV[at + step]:sub(rest)
    if holders[key] == nil then holders[key] = call('GET', key) end
    if action == 'acquire' then
      if holders[key] then return step end
      holders[key], moves[#moves + 1] = token, {'SET', key, token, 'NX', 'PX', ttl}
    elseif holders[key] ~= token then
      if action ~= 'drop' then return step end
    elseif action == 'renew' then
      moves[#moves + 1] = {'PEXPIRE', key, ttl}
    elseif action ~= 'fence' then
      holders[key], moves[#moves + 1] = false, {'DEL', key}
    end
  end
  for i = 1, #moves do call(unpack(moves[i])) end
  return 0
end

local results, at, last = {}, 6, #KEYS
for n = 1, #ARGV - last do
  local checks, locks, writes, removes, adds, feeds = struct.unpack('>I4I4I4I4I4I4', ARGV[6], 24 * n - 23)
  local refusal = admit(at, checks, locks)
  if refusal == 0 then
    for i = at + locks + 1, at + writes do records[KEYS[i]] = ARGV[i] end
    for i = at + writes + 1, at + adds do
      local members = indexes[KEYS[i]] or {}
      indexes[KEYS[i]], members[ARGV[i]] = members, i > at + removes
    end
    for i = at + adds + 1, at + feeds do feed[#feed + 1] = ARGV[i] end
    if ARGV[last + n] ~= '' then notice[#notice + 1] = ARGV[last + n] end
  end
  results[n], at = refusal == 0 and '\0\0\0\0' or struct.pack('>I4', refusal), at + feeds
end
results = table.concat(results)
call('SET', KEYS[1], results, 'EX', ARGV[1])

-- Runs a command, on a key if one is given, with all the words, in as many calls as Lua's stack makes it take.
local function spread(command, key, words)
  for from = 1, #words, 4000 do
    local to = math.min(from + 3999, #words)
    if key then call(command, key, unpack(words, from, to)) else call(command, unpack(words, from, to)) end
  end
end

-- An export keeps each record and member as it was when the export began: '' if it was not there.
for _, export in ipairs(call('SMEMBERS', KEYS[2])) do
  if call('EXISTS', export) == 0 then
    call('SREM', KEYS[2], export)
  else
    for key in pairs(records) do call('HSETNX', export, key, call('GET', key) or '') end
    for key, members in pairs(indexes) do
      for member in pairs(members) do call('HSETNX', export, key .. '\0' .. member, call('ZSCORE', key, member) or '') end
    end
  end
end

local puts, deletes = {}, {}
for key, value in pairs(records) do
  local n = #puts
  if value == '' then deletes[#deletes + 1] = key else puts[n + 1], puts[n + 2] = key, value end
end
spread('MSET', nil, puts)
spread('DEL', nil, deletes)

for key, members in pairs(indexes) do
  local adds, removes = {}, {}
  for member, added in pairs(members) do
    local n = #adds
    if added then adds[n + 1], adds[n + 2] = '0', member else removes[#removes + 1] = member end
  end
  spread('ZADD', key, adds)
  spread('ZREM', key, removes)
end

if #feed > 0 then
  spread('RPUSH', KEYS[5], feed)
  if call('INCRBY', KEYS[4], #feed) > tonumber(ARGV[5]) then call('LTRIM', KEYS[5], '-' .. ARGV[5], '-1') end
end

if #notice > 3 then
  notice[1] = call('SET', KEYS[3], ARGV[2], 'GET') or '00000000'
  call('PUBLISH', ARGV[3], table.concat(notice))
end
return results
