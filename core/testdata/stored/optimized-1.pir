{
    (%0 "x") = "pd_op.data" () {dtype:float32,name:"x",shape:(IntArray)[1,4,4,4]} : () -> tensor<1x4x4x4xf32>
    (%1 "filter") = "pd_op.data" () {dtype:float32,name:"filter",shape:(IntArray)[4,4,3,3]} : () -> tensor<4x4x3x3xf32>
    (%2 "up") = "pd_op.data" () {dtype:float32,name:"up",shape:(IntArray)[4,4,2,2]} : () -> tensor<4x4x2x2xf32>
    (%3 "bias") = "pd_op.data" () {dtype:float32,name:"bias",shape:(IntArray)[4]} : () -> tensor<4xf32>
    (%4 "w") = "pd_op.data" () {dtype:float32,name:"w",shape:(IntArray)[4,4]} : () -> tensor<4x4xf32>
    (%5 "start") = "pd_op.data" () {dtype:bool,name:"start",shape:(IntArray)[]} : () -> tensor<b>
    (%6 "features") = "fused.conv2d" (%0, %1, <<NULL VALUE>>, <<NULL VALUE>>, <<NULL VALUE>>) {activation:"hardswish",alpha:(Double)0.16666666666666666,beta:(Double)0.5,data_format:"NHWC",dilations:(Int32)[1,1],groups:(Int32)1,padding_algorithm:"EXPLICIT",paddings:(Int32)[1,1],scale:(Double)1,shift:(Double)0,strides:(Int32)[1,1]} : (tensor<1x4x4x4xf32>, tensor<4x4x3x3xf32>, <<NULL TYPE>>, <<NULL TYPE>>, <<NULL TYPE>>) -> tensor<1x4x4x4xf32>
    (%7) = "pd_op.full_int_array" () {dtype:int64,place:Place(cpu),value:(Array)[]} : () -> tensor<0xi64>
    (%8 "mask") = "fused.conv2d_transpose" (%6, %2, <<NULL VALUE>>, <<NULL VALUE>>, <<NULL VALUE>>, %7) {activation:"sigmoid",alpha:(Double)0,beta:(Double)0,data_format:"NHWC",dilations:(Int32)[1,1],groups:(Int32)1,output_padding:(Array)[],padding_algorithm:"EXPLICIT",paddings:(Int32)[0,0],scale:(Double)1,shift:(Double)0,strides:(Int32)[2,2]} : (tensor<1x4x4x4xf32>, tensor<4x4x2x2xf32>, <<NULL TYPE>>, <<NULL TYPE>>, <<NULL TYPE>>, tensor<0xi64>) -> tensor<1x8x8x4xf32>
    (%9 "q") = "fused.matmul" (%6, %4, <<NULL VALUE>>, <<NULL VALUE>>, <<NULL VALUE>>) {activation:"relu",alpha:(Double)0,beta:(Double)0,scale:(Double)1,shift:(Double)0,transpose_x:false,transpose_y:false} : (tensor<1x4x4x4xf32>, tensor<4x4xf32>, <<NULL TYPE>>, <<NULL TYPE>>, <<NULL TYPE>>) -> tensor<1x4x4x4xf32>
    (%10 "attended") = "fused.attention" (%9, %0, %6, <<NULL VALUE>>) {k_perm:(Int32)[0,1,2,3],out_perm:(Int32)[0,1,2,3],q_perm:(Int32)[0,1,2,3],scale:(Double)1,v_perm:(Int32)[0,1,2,3]} : (tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>, <<NULL TYPE>>) -> tensor<1x4x4x4xf32>
    (%11) = "builtin.combine" (%10, %3, %0) {} : (tensor<1x4x4x4xf32>, tensor<4xf32>, tensor<1x4x4x4xf32>) -> vec[tensor<1x4x4x4xf32>,tensor<4xf32>,tensor<1x4x4x4xf32>]
    (%12 "y") = "fused.map" (%11) {formula:["input 0","input 1","add 0 1","tanh 2 0 0","input 2","mul 3 4","exp 5"]} : (vec[tensor<1x4x4x4xf32>,tensor<4xf32>,tensor<1x4x4x4xf32>]) -> tensor<1x4x4x4xf32>
    (%13 "zero") = "pd_op.full" () {dtype:float32,shape:(IntArray)[],value:(Double)0} : () -> tensor<f32>
    (%14 "three") = "pd_op.full" () {dtype:float32,shape:(IntArray)[],value:(Double)3} : () -> tensor<f32>
    (%15 "count", %16 "power") = "pd_op.while" (%5, %13, %4) {} : (tensor<b>, tensor<f32>, tensor<4x4xf32>) -> tensor<f32>, tensor<4x4xf32> {
    ^%arg_0 "i": tensor<f32>, %arg_1 "so_far": tensor<4x4xf32>
        (%17 "next") = "pd_op.increment" (%arg_0) {value:(Float)1} : (tensor<f32>) -> tensor<f32>
        (%18 "more") = "pd_op.less_than" (%17, %14) {} : (tensor<f32>, tensor<f32>) -> tensor<b>
        (%19 "higher") = "pd_op.matmul" (%arg_1, %4) {} : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
        () = "cf.yield" (%18, %17, %19) {} : (tensor<b>, tensor<f32>, tensor<4x4xf32>) ->
    }
    (%20) = "pd_op.fetch" (%8) {col:(Int32)0,name:"mask"} : (tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    (%21) = "pd_op.fetch" (%12) {col:(Int32)1,name:"y"} : (tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
    (%22) = "pd_op.fetch" (%16) {col:(Int32)2,name:"power"} : (tensor<4x4xf32>) -> tensor<4x4xf32>
}
