-- The training mix: calls, sorting, strings, closures, objects and arithmetic. Usage: ROUNDS
local seed, sum = 1, 0
local function rand(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local function ackermann(m, n)
  if m == 0 then return n + 1 end
  if n == 0 then return ackermann(m - 1, 1) end
  return ackermann(m - 1, ackermann(m, n - 1)) + 0
end

local function primes(n)
  local composite, count = {}, 0
  for i = 1, n do composite[i] = false end
  for i = 2, n do
    if not composite[i] then
      count = count + 1
      for j = i * i, n, i do composite[j] = true end
    end
  end
  return count
end

local function word_counts(n)
  local words, counts, keys = {}, {}, {}
  for i = 1, n do
    local word = ""
    for _ = 0, rand(3) do word = word .. string.char(96 + rand(7)) end
    words[i] = word
  end
  for word in table.concat(words, " "):gmatch("%a+") do counts[word] = (counts[word] or 0) + 1 end
  for word in pairs(counts) do keys[#keys + 1] = word end
  table.sort(keys, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
  return #keys + #string.format("%s=%d", keys[1], counts[keys[1]])
end

local Node = {}
Node.__index = Node
function Node.new(key) return setmetatable({ key = key }, Node) end
function Node:insert(key)
  local side = key < self.key and "left" or "right"
  if self[side] then self[side]:insert(key) else self[side] = Node.new(key) end
end
function Node:height()
  return 1 + math.max(self.left and self.left:height() or 0, self.right and self.right:height() or 0)
end
local function tree(n)
  local root = Node.new(5000)
  for _ = 1, n do root:insert(rand(10000)) end
  return root:height()
end

local function matrix_trace(n)
  local a, trace = {}, 0
  for i = 1, n do
    a[i] = {}
    for j = 1, n do a[i][j] = rand(100) / 8 end
  end
  for i = 1, n do
    for j = 1, n do
      local dot = 0.0
      for k = 1, n do dot = dot + a[i][k] * a[k][j] end
      if i == j then trace = trace + dot end
    end
  end
  return math.floor(trace)
end

local function pipeline(n)
  local steps, value = {}, 1
  for i = 1, 20 do steps[i] = function(x) return (x * i + 7) & 0xffff end end
  for _ = 1, n do
    for _, step in ipairs(steps) do value = step(value) end
  end
  return value
end

for _ = 1, math.ceil(tonumber(arg[1])) do
  for _, result in ipairs { ackermann(2, 100), primes(20000), word_counts(1500), tree(1500),
    matrix_trace(30), pipeline(600) } do
    sum = (sum * 31 + result) & 0xffffffff
  end
end
print("train", sum)
