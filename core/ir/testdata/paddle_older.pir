{
 (%0) = "pd_op.feed" () {col:(Int32)0,is_persisable:[false],name:"x"} : () -> pd_op.tensor<2x3xf32>
 (%1) = "pd_op.full" () {dtype:(pd_op.DataType)float32,place:(pd_op.Place)Place(cpu),shape:(pd_op.IntArray)[1],value:(Double)2} : () -> builtin.tensor<1xf32>
 (%2) = "builtin.combine" (%0, %1) {sizes:[(Int32)1,(Int32)-1],bias:(Float)0.5} : (builtin.tensor<2x3xf32>, builtin.tensor<1xf32>) -> vec[builtin.tensor<2x3xf32>,builtin.tensor<1xf32>]
}
